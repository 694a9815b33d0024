"""Turkle on Django's own server and SQLite, as its quick start runs it."""

import csv
import io
import json
import sqlite3
import subprocess
from contextlib import closing, contextmanager

from benchmarks.peers import workload
from benchmarks.peers.servers import HOST, PLAIN, Browser, Server, installed, n_rows

SITE = """
SECRET_KEY, ALLOWED_HOSTS, USE_TZ, STATIC_URL = "benchmark", ["127.0.0.1"], True, "/static/"
ROOT_URLCONF, DEFAULT_AUTO_FIELD = "site_urls", "django.db.models.AutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE, TURKLE_AUTO_ACCEPT_DEFAULT = None, False
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
INSTALLED_APPS = ["turkle", "guardian", "djaa_list_filter2", "rest_framework",
    "rest_framework.authtoken", *("django.contrib." + app for app in
    "admin auth contenttypes sessions messages staticfiles".split())]
MIDDLEWARE = ["django." + name + "Middleware" for name in ("contrib.sessions.middleware.Session",
    "contrib.auth.middleware.Authentication", "contrib.messages.middleware.Message")]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
    "OPTIONS": {"context_processors": ["django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages"]}}]
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"]}
"""
URLS = """
from django.contrib import admin
from django.urls import include, path
urlpatterns = [path("admin/", admin.site.urls), path("api/", include("turkle.api.urls")),
    path("", include("django.contrib.auth.urls")), path("", include("turkle.urls"))]
"""
USERS = f"""
from django.contrib.auth.models import User
from rest_framework.authtoken.models import Token
Token.objects.create(user=User.objects.create_superuser("admin"), key="benchmark")
for number in range({workload.N_WORKERS}):
    User.objects.create_user(f"w{{number}}", password="benchmark")
"""
ANSWERS = """
import json
from django.contrib.auth.models import User
from turkle.models import Task, TaskAssignment as Assignment
tasks = list(Task.objects.order_by("pk").values_list("pk", flat=True))
users, rows = dict(User.objects.values_list("username", "pk")), []
for n, w, values in json.load(open("answers.json")):
    rows.append(
        Assignment(task_id=tasks[n], assigned_to_id=users[f"w{w}"], answers=values, completed=True))
Assignment.objects.all().delete()
Assignment.objects.bulk_create(rows)
Task.objects.update(completed=True)
"""
FORM = "<p>${id}</p><p>${text}</p>" + "".join(
    f'<input type="radio" name="{q}" value="{n}">' for q in workload.QUESTIONS for n in range(1, 6)
)


class Turkle:
    def __init__(self, folder, environments, dialogs):
        self.folder, self.server, self.n_dialogs = folder, Server(), len(dialogs)
        self.django = [installed(environments, "turkle==3.1.0") / "python", "-m", "django"]
        self.environment = PLAIN | {"DJANGO_SETTINGS_MODULE": "site_settings"}
        table = io.StringIO()
        rows = ((dialog["id"], workload.as_html(dialog)) for dialog in dialogs)
        csv.writer(table).writerows([("id", "text"), *rows])
        batch = {"name": "calls", "project": 1, "filename": "calls.csv"}
        self.batch = json.dumps(batch | {"csv_text": table.getvalue()})
        self.exports = {"export": self.export}

    @contextmanager
    def running(self):
        (self.folder / "site_settings.py").write_text(SITE)
        (self.folder / "site_urls.py").write_text(URLS)
        self._command("migrate", "-v0")
        self._command("shell", "-c", USERS)
        command = [*self.django, "runserver", f"{HOST}:{self.server.port}", "--noreload"]
        with self.server.running(command, self.folder, self.environment):
            headers = {"Authorization": "Token benchmark", "Content-Type": "application/json"}
            self.admin = Browser(self.server, **headers)
            project = {"name": "rate", "filename": "form.html", "html_template": FORM}
            project["assignments_per_task"] = workload.N_RATERS
            self.admin.send("POST", "/api/projects/", json.dumps(project))
            yield

    def import_dialogs(self):
        self.admin.send("POST", "/api/batches/", self.batch)

    def publish(self):
        """A batch is open once it is imported."""

    def worker(self, number, rng):
        browser = Browser(self.server)
        browser.get("/login/")
        browser.post("/login/", {"username": f"w{number}", "password": "benchmark"}, follow=False)
        yield
        while True:
            browser.get("/batch/1/accept_next_task/")
            if "/assignment/" in (page := browser.path):  # Otherwise: "the database is busy".
                browser.get(page.replace("/assignment/", "/assignment/iframe/"))
                browser.post(page, workload.replies(rng), follow=False)
            yield

    def n_answers(self):
        with closing(sqlite3.connect(self.folder / "db.sqlite3", timeout=60)) as database:
            query = "SELECT COUNT(*) FROM turkle_taskassignment WHERE completed"
            return database.execute(query).fetchone()[0]

    def add_answers(self):
        (self.folder / "answers.json").write_text(
            json.dumps(list(workload.answers(self.n_dialogs)))
        )
        self._command("shell", "-c", ANSWERS)

    def export(self):
        table = self.admin.get("/api/batches/1/results/")
        return lambda: n_rows(table) == self.n_dialogs * workload.N_RATERS

    def _command(self, *arguments):
        subprocess.run(
            [*self.django, *arguments], cwd=self.folder, env=self.environment, check=True
        )
