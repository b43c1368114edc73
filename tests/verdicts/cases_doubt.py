"""Model-labelled pages where closing words or a 404 may be misleading."""

from tests.verdicts.pages import APPLY, DUTIES, TITLE, answer, cases, job, page

FILLED = "This position has been filled."
NOTICE = f'<p class="msg">{FILLED}</p>'
OTHER_ROLE = "<div><strong>Nurse Residency</strong><p>Applications are closed.</p></div>"
OPENINGS = '<p><a href="/jobs/50011">Welder</a></p><p><a href="/jobs/50012">Buyer</a></p>'

OPEN = cases(
    "open",
    {
        "generated hiding class": job(f'<p class="Banner_hidden__9fk">{FILLED}</p>'),
        "hiding class in Dutch": job(f'<div class="melding verborgen"><p>{FILLED}</p></div>'),
        "hiding data attribute": job(f'<p data-visible="false">{FILLED}</p>'),
        "stylesheet in capitals": job(NOTICE, head="<style>.msg{DISPLAY:NONE}</style>"),
        "no role word, input button": (
            page(
                "<h2>Deckhand</h2><p>Handle lines and keep the boat clean on our daily ferry runs."
                "</p><input type=submit value=Apply>"
            ),
            "Deckhand",
        ),
    },
)

GONE = cases(
    "gone",
    {
        "overflow is not hiding": job(f'<div class="overflow-hidden"><p>{FILLED}</p></div>'),
        "call for attention": job("<p>Let op: deze vacature is verlopen.</p>"),
        "notice before small print": job(f"<b>{FILLED}</b><small>Leeds</small>"),
        "notice under how to apply": page(
            f"<h1>{TITLE}</h1>{DUTIES}<div><h3>How to apply</h3><p>{FILLED}</p></div>"
        ),
        "notice as the heading": page(
            "<h2>This job isn't available anymore</h2><p>Send us an open application and we will "
            f"be in touch when something fits.</p>{APPLY}"
        ),
        "404 in preformatted text": answer("<pre>Cannot GET /jobs/48213</pre>", 404),
        "playful 404 in the site": answer(page("<h1>Well, this is awkward</h1>"), 404),
        "soft 404 with advice": page(
            "<h1>Page not found</h1><p>Use your browser's back button or our careers page.</p>"
        ),
        "counted list": answer(page(f"<p>2 jobs</p>{OPENINGS}"), to="/jobs"),
    },
)

UNKNOWN = cases(
    "unknown",
    {
        "last paragraph, Apply left": job(end="<p><b>Applications are now closed.</b></p>"),
        "bullet, Apply left": job(end=f"<ul><li>Leeds</li><li>{FILLED}</li></ul>"),
        "no subject in a sidebar": job(after="<aside><p>Applications have closed.</p></aside>"),
        "one word, Apply left": job('<span class="badge">Closed</span>'),
        "banner about another role": job(OTHER_ROLE),
        "under another caption": job(after=f"<div><h4>Cariste</h4><p>{FILLED}</p></div>"),
        "faded out": job(NOTICE, head="<style>.msg{opacity:0}</style>"),
        "hidden under a script's class": job(NOTICE, head="<style>.on .msg{display:none}</style>"),
        "404 wall in new words": answer("<p>We found signs of scripted browsing.</p>", 404),
        "404 with a captcha": answer(
            page("<h1>Hold on</h1><input type=checkbox><div class=frc-captcha></div>"), 404
        ),
        "404 while deploying": answer(page("<h1>Hang tight</h1><p>Back in a few minutes</p>"), 404),
        "not found, with a cause": page(
            "<p>The position could not be found because the service did not answer.</p>"
        ),
        "not found, database down": page("<p>Too many connections</p><p>Job not found.</p>"),
        "not found, beside a skeleton": page("<div class=skeleton></div><h1>Job not found</h1>"),
        "lapsed domain": page("<h1>The domain has lapsed</h1><p>This listing has expired.</p>"),
    },
)

CASES = OPEN + GONE + UNKNOWN
