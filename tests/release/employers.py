"""The simulated employers that the release followed while it wrote `database.sql`."""

from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Vendor
from stillopen.sim.web import Reply, json_reply

HOOK = "https://hooks.example/in"


class Workday(Vendor):
    """Its list has only titles, so each job's description costs a request for its detail."""

    names = ("*.myworkdayjobs.com",)

    def board_url(self, slug):
        return f"https://{slug}.wd1.myworkdayjobs.com/Jobs"

    def route(self, hit, parts):
        jobs = {f"Role_R{job.number}": job for job in self.boards[hit.host.partition(".")[0]]}
        if hit.method == "POST":
            rows = [
                {"title": job.title, "externalPath": f"/job/Leeds/{name}", "locationsText": "Leeds"}
                for name, job in jobs.items()
            ]
            return json_reply({"total": len(rows), "jobPostings": rows})
        if not (job := jobs.get(parts[-1])):
            return json_reply({"errorCode": "S22"}, 403)
        info = {"title": job.title, "jobPostingId": parts[-1], "jobDescription": job.description}
        return json_reply({"jobPostingInfo": info})

    def details_requested(self):
        return [hit.path.rpartition("/")[2] for hit in self.server.log if "/job/" in hit.path]


class Employers:
    def __init__(self, web):
        self.greenhouse, self.lever, self.ashby = Greenhouse(web), Lever(web), Ashby(web)
        self.personio, self.workday = Personio(web), Workday(web)
        self.site = CareerSite(web, "hooli.example", "Gardener", "Florist", "Beekeeper")
        self.tracked = CareerSite(web, "soylent.example", "Chemist", "Taster")
        self.receiver = web.serve("hooks.example", handler=lambda hit: Reply(204))
        self.urls = [
            self.greenhouse.open_board("acme", "Cook", "Baker", 'Chef\'s "right hand" 🍞'),
            self.lever.open_board("globex", "Welder"),
            self.ashby.open_board("vandelay", "Importer"),
            self.personio.open_board("initech", "Clerk"),
            self.workday.open_board("umbrella", "Nurse", "Porter"),
            self.site.url,
        ]
        self.greenhouse.post("acme", "Piekarz", city="Łódź", country="PL")

    def take_jobs_down(self):
        """Cook, Beekeeper and Taster will close. Clerk was its board's only job, so it is held."""
        del self.greenhouse.boards["acme"][0]
        self.site.jobs.pop()
        self.tracked.jobs.pop()
        self.personio.boards["initech"].clear()
