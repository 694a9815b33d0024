import httpx


def test_serve_starts_a_closed_site_and_refuses_a_taken_port(site):
    with httpx.Client(base_url=site.url, follow_redirects=True) as client:
        closed = client.get("/p/default/jobs/")
        assert closed.url.path == "/sign-in/"
        assert "default-src 'self'" in closed.headers["Content-Security-Policy"]
        assert client.get("/static/app.css").status_code == 200
        client.get(site.sign_in_url)
        assert client.get("/p/default/jobs/").url.path == "/p/default/jobs/"
    second = site.command("serve", f"--port={httpx.URL(site.url).port}")
    assert second.returncode and "Try another --port" in second.stderr
