from django.contrib import admin
from django.contrib.auth.admin import Group, User  # type: ignore[attr-defined]

admin.site.site_header = admin.site.site_title = "Coral admin"
admin.site.index_title = "Everything that Coral stores"
# There is one operator, who has no password.
admin.site.unregister([User, Group])
