"""Cameras on loopback."""

import base64
import os
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import pytest

PASSWORD = "hunter2"


@contextmanager
def rtsp_camera(clip):
    """Yield the address. Each connection plays the clip once, in real time."""
    command = ["/usr/bin/python3", Path(__file__).with_name("rtsp_server.py"), clip, PASSWORD]
    absent = pytest.fail if os.environ.get("SCENETUNE_REQUIRE_RTSP") else pytest.skip
    if not Path(command[0]).exists():
        absent("there is no system Python to run GStreamer's RTSP server")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (port := server.stdout.readline().strip()):
                absent("GStreamer's RTSP server is not installed")
            yield f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/main"
        finally:
            server.kill()


@contextmanager
def http_camera(*connections):
    """Yield the address of an MJPEG camera. Each connection sends the next iterable of images, or bytes as a file."""
    waiting = iter(connections)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != f"Basic {base64.b64encode(f'admin:{PASSWORD}'.encode()).decode()}":
                return self.answer(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": "0"})
            content = connections[0] if connections and isinstance(connections[0], bytes) else next(waiting, None)
            if content is None:
                return self.answer(503, {"Content-Length": "0"})
            with suppress(OSError):
                if isinstance(content, bytes):
                    self.answer(200, {"Content-Length": str(len(content))})
                    return self.wfile.write(content)
                self.answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=edge"})
                for image in content:
                    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
                    head = f"--edge\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
            return None

        def answer(self, status, headers):
            self.send_response(status)
            for name, value in (headers | {"Connection": "close"}).items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://admin:{PASSWORD}@127.0.0.1:{server.server_port}/video?token={PASSWORD}"
        finally:
            server.shutdown()


@contextmanager
def behind_tls(address, certificate):
    """Yield the address of the same camera, reached over TLS with this trustme certificate."""
    inner = urlsplit(address)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate.configure_cert(context)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as viewer,
                socket.create_connection(("127.0.0.1", inner.port)) as camera,
            ):
                while ready := select.select([viewer, camera], [], [], 30)[0]:
                    if not (data := ready[0].recv(1 << 16)):
                        return
                    (camera if ready[0] is viewer else viewer).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield address.replace("://", "s://").replace(f":{inner.port}/", f":{server.server_address[1]}/")
        finally:
            server.shutdown()
