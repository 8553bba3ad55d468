import socket

import pytest


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A test that names another host fails before anything is sent."""
    look_up = socket.getaddrinfo

    def checked(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    monkeypatch.setenv("no_proxy", "*")
