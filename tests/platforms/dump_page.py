"""Serves the current directory on the loopback interface, and prints the DOM of one page."""

import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    subprocess.run(
        [
            "chromium-headless-shell",
            "--no-sandbox",  # which root requires
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--disable-background-networking",
            "--disable-gpu",
            "--virtual-time-budget=20000",
            "--dump-dom",
            f"http://127.0.0.1:{server.server_port}/{sys.argv[1]}",
        ],
        check=True,
        timeout=120,
    )
