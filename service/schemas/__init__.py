"""The marshmallow schemas of requests and responses. Their class names are the OpenAPI component names."""
