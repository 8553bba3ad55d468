load_from:
  - python_module:
      module_name: p2app_orchestration.definitions
      location_name: p2app
