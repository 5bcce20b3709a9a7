"""Makes the site from pages that are written to be read in the repository. mkdocs.yml names this file."""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
FROM_ROOT = {"README.md": "index.md", "CONTRIBUTING.md": "CONTRIBUTING.md"}
REFERENCE = "<!-- The site lists every public name here. -->"


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def on_config(config):
    """The navigation is the README's table of pages, followed by any page that the table lacks."""
    rows = re.findall(r"^\| (\w[^|]*) \| (.*) \|$", read("README.md").partition("## Manual")[2], re.MULTILINE)
    sections = {name: re.findall(r"\[([^]]+)\]\((?:docs/)?([^)]+)\)", links) for name, links in rows}
    listed = {page for links in sections.values() for _, page in links}
    others = sorted(page.name for page in (ROOT / "docs").glob("*.md") if page.name not in listed)
    config.nav = [{name: [{title: page} for title, page in links]} for name, links in sections.items()]
    config.nav = [{"Home": "index.md"}, *config.nav, *others]


def on_files(files, config):
    for source, page in FROM_ROOT.items():
        files.append(File.generated(config, page, content=read(source).replace("](docs/", "](")))
    for name in ("LICENSE", "CITATION.cff"):
        files.append(File.generated(config, name, content=read(name)))
    examples = "".join(f"- [{file.name}]({file.name})\n" for file in sorted((ROOT / "docs/examples").glob("*.*")))
    files.append(File.generated(config, "examples/index.md", content=f"# Example files\n\n{examples}"))


def on_page_markdown(markdown, **_):
    """A block's `file=` becomes its title, links lead to the pages added above, and the public names are listed."""
    markdown = re.sub(r"^(```\w+) file=(\S+)$", r'\1 title="\2"', markdown, flags=re.MULTILINE)
    markdown = markdown.replace("](examples)", "](examples/index.md)").replace("](../CONTRIBUTING", "](CONTRIBUTING")
    return markdown.replace(REFERENCE, reference())


def reference():
    names = re.findall(r"^from (\S\S+) import (\w+)", read("src/playfit/__init__.pyi"), re.MULTILINE)
    entries = {"Functions": [], "Classes": []}
    for module, name in sorted(names, key=lambda each: each[1]):
        entries["Classes" if name[0].isupper() else "Functions"].append(f"::: playfit{module}.{name}")
    return "\n\n".join(line for heading, lines in entries.items() for line in (f"## {heading}", *lines))
