"""A career site that sends one empty shell for every page, and draws the rest with a script."""

from stillopen.sim.web import Reply, html_reply, json_reply

ADVERT = (
    "<h2>Responsibilities</h2><p>You will plan the day's work with a small team, keep our "
    "customers informed, and look after the tools and the rooms that you use.</p>"
    "<h2>Requirements</h2><p>You have two years of experience in a similar role, and you like to "
    "share what you know. We offer a permanent contract and thirty days of leave.</p>"
    "<a href='/apply'>Apply now</a>"
)
# Like many real ones, this script says "not found" whatever kept the job from it.
_APP = """
const root = document.getElementById("root");
const id = (location.pathname + location.hash).match(/jobs\\/(\\d+)/)?.[1];
const get = (path) => fetch(path).then((answer) => answer.ok ? answer.json() : Promise.reject());
const late = new Promise((_, reject) => setTimeout(reject, 1500));
if (id) Promise.race([get("/api/jobs/" + id), late]).then(
  (job) => root.innerHTML = `<main><h1>${job.title}</h1>${job.advert}
    <h1 class="spare">This job is no longer available</h1></main>`,
  () => root.innerHTML = "<main><h1>Job not found</h1></main>");
else get("/api/jobs").then((jobs) => root.innerHTML = "<main><h1>Careers at Acme</h1><ul>" +
  jobs.map(([id, title]) => `<li><a href="/jobs/${id}">${title}</a></li>`).join(""));
late.catch(() => {});
"""


def script_reply(source):
    return Reply(200, source.encode(), {"Content-Type": "text/javascript"})


def shell(head="", status=200):
    return html_reply(
        f'<!doctype html><html><head><title>Acme</title>{head}<link rel="stylesheet" '
        'href="/app.css"></head><body><div id="root"></div><script src="/app.js"></script>'
        "</body></html>",
        status,
    )


class ScriptSite:
    def __init__(self, web, host, *titles):
        self.url, self.head = f"https://{host}/jobs", ""
        self.jobs = {str(number): title for number, title in enumerate(titles, 1001)}
        self.pages = {
            "/robots.txt": Reply(200, b"User-agent: *\nDisallow: /private/"),
            "/app.js": script_reply(_APP),
            "/app.css": Reply(200, b".spare { display: none }", {"Content-Type": "text/css"}),
            "/sitemap.xml": Reply(404),
        }
        self.server = web.serve(host, handler=self._answer)

    @property
    def paths(self):
        return [hit.path for hit in self.server.log]

    def _answer(self, hit):
        if hit.path in self.pages:
            return self.pages[hit.path]
        if hit.path == "/api/jobs":
            return json_reply(list(self.jobs.items()))
        if hit.path.startswith("/api/"):
            title = self.jobs.get(hit.url.name)
            return json_reply({"title": title, "advert": ADVERT}) if title else json_reply({}, 404)
        return shell(self.head) if hit.path.startswith("/jobs") else None
