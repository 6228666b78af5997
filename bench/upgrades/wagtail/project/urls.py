from django.contrib.staticfiles.views import serve
from django.urls import include, path
from django.views.decorators.cache import cache_control
from wagtail.admin import urls as admin_urls
from wagtail.documents import urls as document_urls

urlpatterns = [
    path("admin/", include(admin_urls)),
    path("documents/", include(document_urls)),
    path("static/<path:path>", cache_control(max_age=86400)(serve), {"insecure": True}),
]
