"""What holds for every request: a bounded body, no posts from other sites, and strict headers."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hokmjax.web.errors import error_response

UPLOAD_PATH = "/api/hands"
MAX_UPLOAD_BYTES = 4 << 20  # about 10,000 hands
MAX_BODY_BYTES = 16 << 10
_POLICY = b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                path = scope["path"]
                is_art = path.startswith(("/static/cards/", "/static/fonts/"))
                caching = b"no-store" if path.startswith("/api/") else b"no-cache"
                cache = (b"cache-control", b"max-age=86400" if is_art else caching)
                message["headers"] = [*message["headers"], *_HEADERS, cache]
            await send(message)

        async def refuse(status: int, why: str) -> None:
            await error_response(status, why)(scope, receive, send_with_headers)

        if scope["method"] != "POST":
            return await self.app(scope, receive, send_with_headers)
        if Headers(scope=scope).get("sec-fetch-site") == "cross-site":
            return await refuse(403, "pages of other sites may not post to this table")

        is_upload = scope["path"] == UPLOAD_PATH
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if is_upload and len(body) > MAX_UPLOAD_BYTES:
                return await refuse(413, f"a file may have {MAX_UPLOAD_BYTES >> 20} MB at most")
            if not is_upload and len(body) > MAX_BODY_BYTES:
                return await refuse(413, f"a request may have {MAX_BODY_BYTES >> 10} KB at most")

        unread = [{"type": "http.request", "body": bytes(body)}]

        async def receive_whole() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, receive_whole, send_with_headers)
