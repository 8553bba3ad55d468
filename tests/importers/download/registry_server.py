"""A stand-in on loopback for ClinicalTrials.gov's API, v2, as its specification describes it, and for the lists."""

import gzip
import hashlib
import io
import json
import re
import threading
import time
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd

from p2app_orchestration.importers.download.lists import STABLE_LISTS
from tests.importers.public.registry_files import application, label, openfda

EMA_PATH, FDA_PATH = (urlsplit(listed.address).path for listed in STABLE_LISTS)
PARAMETERS = {"query.cond", "filter.advanced", "filter.ids", "fields", "pageSize", "pageToken", "countTotal"}
LONGEST_ADDRESS = 8000


def workbook(rows):
    file = io.BytesIO()
    pd.DataFrame(rows).to_excel(file, index=False, engine="xlsxwriter")
    return file.getvalue()


def openfda_files(day, use):
    """The index of openFDA's downloads, and each part."""
    labels = [label("NDA1", f"For {use}."), label("ANDA2", "For acne.")]
    files, exports = {}, {}
    for name, records in {"drugsfda": [application("NDA1", "20160320")], "label": labels}.items():
        paths = [f"/drug/{name}/part-{number}.json.zip" for number in range(len(records))]
        for path, record in zip(paths, records, strict=True):
            with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
                archive.writestr("part.json", openfda(record))
            files[path] = file.getvalue()
        parts = [{"file": f"https://download.open.fda.gov{path}"} for path in paths]
        exports[name] = {"export_date": day, "partitions": parts}
    return files | {"/download.json": json.dumps({"results": {"drug": exports}}).encode()}


def nct_id(record):
    return record["protocolSection"]["identificationModule"]["nctId"]


class Registry:
    def __init__(self, records, day, page_size=1000):
        self.records = {nct_id(record): record for record in records}
        self.day, self.page_size = day, page_size
        ema = {"Active substance": "zorbatinib", "Therapeutic indication": "Treatment of asthma"}
        fda = {"Proprietary  Name": "Quilo", "Active Ingredient/Moiety": "quilotinib", "Approved Use(s)": "Psoriasis"}
        self.files = {
            EMA_PATH: workbook([ema | {"Marketing authorisation date": "2015-03-20"}]),
            FDA_PATH: workbook([fda | {"FDA Approval Date": "2016-04-21", "Abbreviated Indication(s)": "Psoriasis"}]),
            **openfda_files(day, "gout"),
        }
        # By the number of the request, from 0: a function that gets the right reply and gives another.
        self.faults = {}
        self.requests = []

    def options(self):
        return ["--mirror", self.url, "--requests-per-minute", 1_000_000]

    def answer(self, target, headers):
        parts = urlsplit(target)
        query = dict(parse_qsl(parts.query))
        fault = self.faults.pop(len(self.requests), None)
        self.requests.append({"path": parts.path, "query": query, "headers": dict(headers), "at": time.monotonic()})
        if len(target) > LONGEST_ADDRESS:
            return 414, {}, b""
        reply = self._studies(query) if parts.path == "/api/v2/studies" else self._file(parts.path, headers)
        return fault(*reply) if fault else reply

    def _file(self, path, headers):
        if path not in self.files:
            return 404, {}, b"Not found"
        tag = f'"{hashlib.sha256(self.files[path]).hexdigest()}"'
        return (304, {}, b"") if headers["If-None-Match"] == tag else (200, {"ETag": tag}, self.files[path])

    def _studies(self, query):
        # A token holds only with the parameters of the first page, and here only on the same day.
        fixed = [self.day, *(query.get(name) for name in sorted(PARAMETERS - {"pageSize", "pageToken", "countTotal"}))]
        key = hashlib.sha256(json.dumps(fixed).encode()).hexdigest()[:8]
        token_key, _, first = query.get("pageToken", f"{key}+0").partition("+")
        if query.keys() - PARAMETERS or token_key != key:
            return 400, {}, b"Invalid value in parameter"
        found = [record for _, record in sorted(self.records.items()) if _matches(record, query)]
        last = int(first) + min(int(query.get("pageSize", 10)), self.page_size)
        paths = [field.split(".") for field in query["fields"].split(",")]
        page = {"studies": [_projected(self._served(record), paths) for record in found[int(first) : last]]}
        if query.get("countTotal") == "true" and "pageToken" not in query:
            page["totalCount"] = len(found)
        # A token follows every full page, so the last may be empty.
        if last <= len(found):
            page["nextPageToken"] = f"{key}+{last}"
        return 200, {"Content-Encoding": "gzip"}, gzip.compress(json.dumps(page).encode(), 1)

    def _served(self, record):
        derived = record.get("derivedSection", {}) | {"miscInfoModule": {"versionHolder": self.day}}
        return record | {"derivedSection": derived}


def _matches(record, query):
    protocol = record["protocolSection"]
    design = protocol.get("designModule", {})
    codes = {design.get("studyType"), *design.get("phases", [])}
    if "filter.advanced" in query and not codes & set(re.findall(r"\w+", query["filter.advanced"])):
        return False
    if "query.cond" in query:
        searched = json.dumps([protocol["conditionsModule"], record.get("derivedSection")]).lower()
        return any(phrase in searched for phrase in re.findall(r'"(.+?)"', query["query.cond"].lower()))
    return nct_id(record) in query.get("filter.ids", nct_id(record))


def _projected(node, paths):
    if [] in paths or node is None:
        return node
    if isinstance(node, list):
        return [_projected(item, paths) for item in node]
    below = {name: [path[1:] for path in paths if path[0] == name] for name in node}
    return {name: _projected(node[name], rest) for name, rest in below.items() if rest}


@contextmanager
def serving_registry(registry):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = registry.answer(self.path, self.headers)
            if status is None:
                return
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        registry.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield registry
        finally:
            server.shutdown()
