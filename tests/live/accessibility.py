from axe_playwright_python.sync_playwright import Axe

SCRIPT = Axe().axe_script
# Summed up in the browser: handing over axe's whole report costs more than making it.
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((found) => ["serious", "critical"].includes(found.impact))
    .map((found) => `${found.id} at ${found.nodes[0].html.slice(0, 150)}`)"""


def barriers(page):
    """What axe finds seriously wrong with it."""
    if not page.evaluate("Boolean(window.axe)"):
        page.evaluate(f"() => {{ {SCRIPT}\n}}")
    return page.evaluate(SERIOUS)
