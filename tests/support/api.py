"""REST clients with one face, for Django's test client and for a real server."""

import json
from urllib.parse import quote, urlencode

import requests
from django.test import Client

from core.http import routable_path


def board_path(name, path=""):
    return f"board/{quote(name, safe='')}/{path}".rstrip("/")


class Api:
    """`api.get(path, **query)` and `api.post(path, **body)` call /api/PATH and check the status."""

    def __init__(self, token=None):
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def call(self, method, path, /, expect=None, headers=None, **arguments):
        query = f"?{urlencode(arguments)}" if method == "GET" and arguments else ""
        body = "" if method == "GET" else json.dumps(arguments)
        self.response = self.send(method, f"/api/{path}", query, body, {**self.headers, **(headers or {})})
        wanted = (expect,) if expect else (200, 201)
        assert self.response.status_code in wanted, (self.response.status_code, self.response.text)
        return self.response.json()

    def get(self, path, /, **arguments):
        return self.call("GET", path, **arguments)

    def post(self, path, /, **arguments):
        return self.call("POST", path, **arguments)

    def put(self, path, /, **arguments):
        return self.call("PUT", path, **arguments)

    def patch(self, path, /, **arguments):
        return self.call("PATCH", path, **arguments)

    def delete(self, path, /, **arguments):
        return self.call("DELETE", path, **arguments)


class InProcessApi(Api):
    def send(self, method, path, query, body, headers):
        path_info = routable_path(path).encode().decode("latin-1")
        return Client().generic(
            method, path + query, body, "application/json", headers=headers, PATH_INFO=path_info
        )


class HttpApi(Api):
    def __init__(self, url, token=None):
        super().__init__(token)
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False

    def send(self, method, path, query, body, headers):
        headers = {"Content-Type": "application/json", **headers}
        return self.session.request(method, self.url + path + query, data=body, headers=headers, timeout=90)
