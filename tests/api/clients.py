from django.test import Client

from dialjury.accounts.models import Role
from dialjury.accounts.tokens import make_token


class Api:
    """Calls the API with a token, and checks the status."""

    def __init__(self, project, role=Role.OWNER):
        user = project.memberships.filter(role=Role.OWNER).earliest("pk").user
        self.token, self.secret = make_token(project, user, name="tests", role=role)
        headers = {"Authorization": f"Bearer {self.secret}"}
        self.client = Client(enforce_csrf_checks=True, headers=headers)

    def send(self, method, path, body=None):
        url = path if path.startswith(("http", "/")) else f"/api/v1/{path}"
        if method == "GET":
            return self.client.get(url)
        return getattr(self.client, method.lower())(url, body, content_type="application/json")

    def call(self, method, path, body=None, status=200):
        response = self.send(method, path, body)
        assert response.status_code == status, (path, response.getvalue()[:500])
        is_json = status != 204 and "json" in response["Content-Type"] and not response.streaming
        return response.json() if is_json else response.getvalue()

    def get(self, path, status=200):
        return self.call("GET", path, status=status)

    def post(self, path, body=None, status=200):
        return self.call("POST", path, body, status)

    def refusal(self, path, body):
        return self.post(path, body, 400)["error"]["message"]

    def all(self, path):
        items = []
        while path:
            page = self.get(path)
            items, path = items + page["items"], page["next"]
        return items

    def upload(self, path, **fields):
        response = self.client.post(f"/api/v1/{path}", fields)
        assert response.status_code == 202, response.text
        return response.json()
