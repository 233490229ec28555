"""Swagger UI, from local files."""

from importlib.resources import files

from flask import Blueprint, render_template

from service.api.blueprint import URL_PREFIX

blueprint = Blueprint(
    "docs", __name__, static_folder=str(files("flask_swagger_ui") / "dist"), static_url_path="/static/swagger"
)


@blueprint.get(f"{URL_PREFIX}/docs")
def show_docs() -> str:
    return render_template("api_docs.html")
