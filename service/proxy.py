"""Taking the client's address from a reverse proxy's `X-Forwarded-For` header."""

import os
from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix

from pipeline.errors import ChopboardError

TRUSTED_PROXY_VARIABLE = "CHOPBOARD_TRUSTED_PROXY"

type Network = IPv4Network | IPv6Network


def get_trusted_networks(trusted_proxy: str | None, public_url: str | None, listening_address: str) -> list[Network]:
    """Parse `trusted_proxy`, or else `CHOPBOARD_TRUSTED_PROXY`: addresses or networks, separated by commas.

    By default, a service with a `public_url` trusts this machine only, and one without trusts no proxy.
    """
    names = (trusted_proxy or os.environ.get(TRUSTED_PROXY_VARIABLE, "")).replace(",", " ").split()
    if not names and public_url:
        names = ["127.0.0.0/8", "::1", listening_address]
    try:
        return [ip_network(name.strip("[]"), strict=False) for name in names]
    except ValueError as error:
        raise ChopboardError(
            f"the trusted proxy ({TRUSTED_PROXY_VARIABLE}) must be an IP address or network, such as 10.0.0.5: {error}"
        ) from None


def trust_proxies(app: WSGIApplication, networks: list[Network]) -> WSGIApplication:
    """Wrap `app`, so that a request from `networks` has the last address in `X-Forwarded-For` as its own."""
    proxied_app = ProxyFix(app, x_for=1, x_proto=0)

    def dispatch_request(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        peer = ip_address(environ["REMOTE_ADDR"])
        return (proxied_app if any(peer in network for network in networks) else app)(environ, start_response)

    return dispatch_request
