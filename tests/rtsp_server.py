"""GStreamer's RTSP server on loopback, for the system's Python: rtsp_server.py CLIP.mkv PASSWORD. Prints its port."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

clip, password = sys.argv[1:]
Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f'( filesrc location="{clip}" ! matroskademux ! rtph264pay name=pay0 config-interval=-1 )')
rights = GstRtspServer.RTSPPermissions()
for right in ("media.factory.access", "media.factory.construct"):
    rights.add_permission_for_role("viewer", right, True)
factory.set_permissions(rights)
token = GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "viewer")
login = GstRtspServer.RTSPAuth()
login.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", password), token)

server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
server.set_auth(login)
server.get_mount_points().add_factory("/main", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)  # noqa: T201
loop = GLib.MainLoop()
GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IOCondition.HUP, lambda *_: loop.quit())  # ends with its parent
loop.run()
