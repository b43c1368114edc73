"""A webhook's receiver on the simulated web, which keeps its own copy of the live jobs."""

import json

from stillopen.service.delivery import WebhookSender
from stillopen.sim.web import Reply


class Receiver:
    def __init__(self, world, host="hooks.example"):
        self.world, self.url, self.status = world, f"https://{host}/in", 204
        self.jobs, self.heard, self._sequences = {}, [], {}
        world.web.serve(host, handler=self._receive)

    def deliver(self):
        """Returns the change and the title of each message that it accepted."""
        world, before = self.world, len(self.heard)
        world.run(WebhookSender(world.db, world.network(), world.settings).run_once())
        return self.heard[before:]

    def _receive(self, hit):
        body = json.loads(hit.body)
        change, job, sequence = (body["data"][name] for name in ("change", "job", "sequence"))
        assert body["type"] == f"job.{change}"
        if self.status == 204:
            self.heard.append((change, job["title"]))
        if self.status == 204 and sequence > self._sequences.get(job["id"], 0):
            self._sequences[job["id"]] = sequence
            self.jobs.pop(job["id"], None)
            if change in ("created", "updated"):
                self.jobs[job["id"]] = job
        return Reply(self.status)
