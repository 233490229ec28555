"""The pages. They share presenters with the API, and their scripts write through it."""

from flask import Flask

from service.pages import (
    account,
    chain,
    console,
    overview,
    review_queue,
    search,
    solubility,
    submissions,
    template_filters,
    verdicts,
)


def install_pages(app: Flask) -> None:
    template_filters.install_template_filters(app)
    for page in (overview, review_queue, chain, verdicts, solubility, search, submissions, console, account):
        app.register_blueprint(page.blueprint)
