"""Uses the operator's pages as a browser would: by their links, forms and redirects."""

from selectolax.lexbor import LexborHTMLParser

from stillopen.service.access import new_sign_in_link
from tests.support.live import until


def words(node):
    return " ".join(node.text(separator=" ").split())


class Page:
    def __init__(self, client, answer):
        self.client, self.status, self.html = client, answer.status_code, answer.text
        self.path = answer.url.raw_path.decode()
        self.tree = LexborHTMLParser(answer.text)

    @property
    def text(self):
        return words(self.tree.css_first("main"))

    @property
    def rows(self):
        return self.all("tbody tr")

    def all(self, selector):
        return [words(node) for node in self.tree.css(selector)]

    def open(self, path):
        return Page(self.client, self.client.get(path, follow_redirects=True))

    def follow(self, label):
        [href, *_] = [
            link.attributes["href"] for link in self.tree.css("main a") if label in words(link)
        ]
        return self.open(href)

    def send(self, label, files=None, **typed):
        """Presses the first button with this label."""
        form = next(
            form
            for form in self.tree.css("form[method=post]")
            if label.lower() in words(form.css_first("button")).lower()
        )
        inputs = [each.attributes for each in form.css("input")]
        data = {each["name"]: each["value"] for each in inputs if each.get("value")}
        data |= {each.attributes["name"]: each.text() for each in form.css("textarea")}
        for menu in form.css("select"):
            chosen = menu.css_first("option[selected]") or menu.css_first("option")
            data[menu.attributes["name"]] = chosen.attributes["value"] or ""
        assert typed.keys() <= {each.attributes["name"] for each in form.css("[name]")}
        if form.attributes.get("enctype"):
            files = files or {"sheet": ("", b"")}
        answer = self.client.post(
            form.attributes["action"],
            data=data | typed,
            files=files,
            headers={"Referer": f"{self.client.base_url}{self.path}"},
            follow_redirects=True,
        )
        return Page(self.client, answer)

    def submit(self, label, files=None, **typed):
        return self.send(label, files, **typed).finished()

    def finished(self):
        """Reloads a page of progress until it leads on."""
        page = self

        def has_finished():
            nonlocal page
            if page.tree.css_first("progress[aria-labelledby=task]") is None:
                return True
            page = page.open(page.path)
            return False

        until(has_finished)
        return page


def sign_in(world, client):
    client.timeout = 60
    return Page(
        client, client.get(new_sign_in_link(world.db, "", world.now()), follow_redirects=True)
    )
