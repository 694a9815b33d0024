from django.urls import path

from hits.sandbox import api, views

urlpatterns = [
    path("", views.find_hits, name="sandbox"),
    path("hits/<slug:code>/", views.show_hit, name="sandbox_hit"),
    path("hits/<slug:code>/accept/", views.accept_hit, name="sandbox_accept"),
    path("hits/<slug:code>/return/", views.return_hit, name="sandbox_return"),
    path("earnings/", views.earnings, name="sandbox_earnings"),
    path("qualifications/", views.qualifications, name="sandbox_qualifications"),
    path("mturk/externalSubmit", views.external_submit, name="sandbox_submit"),
    path("api/", api.endpoint, name="sandbox_api"),
    # boto3 signs the endpoint's path as it was typed, so a redirect would not do.
    path("api", api.endpoint),
]
