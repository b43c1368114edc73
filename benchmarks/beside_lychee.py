"""`check` beside the link checker lychee, on many employers' sites behind one server."""

import json
import os
import resource
import select
import shutil
import socket
import subprocess
import tempfile
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

from benchmarks.employers import Site
from benchmarks.processes import QuickLive, require, stillopen
from stillopen.sim.web import bot_wall, busiest

SITES, JOBS_PER_SITE, RATE = 20, 20, 10


@contextmanager
def proxy_to(port):
    """lychee cannot be given a resolver, so a proxy leads its every request to our server."""

    class Tunnel(StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
                other = {self.connection: server, server: self.connection}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    class Proxy(ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 1024

    with Proxy(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


def shared_edge(web):
    """The server, and each URL's true state. One site's live jobs are behind a bot wall."""
    # lychee skips names that end in .example.
    sites = {f"careers.firm-{n}.internal": Site(web, n, JOBS_PER_SITE) for n in range(SITES)}
    edge = web.serve("edge.hosting.internal", handler=lambda h: sites[h.host].replies.get(h.path))
    truth = {}
    for host, site in sites.items():
        web.cname(host, "edge.hosting.internal")
        truth |= {url.replace(site.host, host): state for url, state in site.verdicts.items()}
    walled = next(iter(sites))
    edge.fail(bot_wall(), host=walled)
    return edge, truth | {url: "walled" for url in truth if f"//{walled}/" in url}


def ours(live):
    done = stillopen(live, "check", "urls.txt", "--json", "--rate", RATE, codes=(1, 3))
    return done.cpu, {row["url"]: row["verdict"] for row in map(json.loads, done.out.splitlines())}


def lychees(live, urls):
    inherited = {name: x for name, x in os.environ.items() if not name.lower().endswith("_proxy")}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with proxy_to(live.loopback.https_port) as proxy:
        done = subprocess.run(
            ["lychee", "--insecure", "--no-progress", "--format", "json", "urls.txt"],
            cwd=live.folder,
            env=inherited | {"ALL_PROXY": proxy, "HTTPS_PROXY": proxy, "HTTP_PROXY": proxy},
            capture_output=True,
        )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = json.loads(done.stdout)
    require(report["total"] == len(urls) and not report["excludes"], "lychee skipped some links")
    broken = {each["url"] for errors in report["error_map"].values() for each in errors}
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return cpu, {url: "gone" if url in broken else "open" for url in urls}


def main():
    if not shutil.which("lychee"):
        print("The comparison with lychee is left out, because it is not on the PATH.")
        return
    with tempfile.TemporaryDirectory() as folder, QuickLive(Path(folder)) as live:
        edge, truth = shared_edge(live.web)
        (live.folder / "urls.txt").write_text("\n".join(truth))
        print(dict(Counter(truth.values())))
        for name, check in (("stillopen", ours), ("lychee", lambda live: lychees(live, truth))):
            edge.log.clear()
            cpu, said = check(live)
            answers = Counter(f"{state} as {said[url]}" for url, state in truth.items())
            print(f"{name}: {cpu:.2f} s of CPU, busiest second {busiest(edge.log)}")
            print(" ", dict(sorted(answers.items())))


if __name__ == "__main__":
    main()
