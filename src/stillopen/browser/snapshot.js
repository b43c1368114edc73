// Returns the page as markup that says what a reader sees: the contents of shadow roots are put in
// place, and whatever a style sheet hides is marked as hidden.
(limit) => {
  const inert = document.implementation.createHTMLDocument("");
  const copy = (node, isShown) => {
    const clone = inert.importNode(node, false);
    if (node.nodeType !== Node.ELEMENT_NODE) return clone;
    if (isShown && node !== document.head && getComputedStyle(node).display === "none") {
      isShown = false;
      if (!node.matches("script, style, link, meta")) clone.setAttribute("style", "display:none");
    }
    const slotted = node.assignedNodes?.() ?? [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes) {
      if (child.localName === "noscript" || child.localName === "style") continue;
      clone.append(copy(child, isShown && node !== document.head));
    }
    return clone;
  };
  const markup = "<!doctype html>" + copy(document.documentElement, true).outerHTML;
  return { markup: markup.slice(0, limit), blocked: [...(window.__blocked ?? [])].slice(0, 50) };
}
