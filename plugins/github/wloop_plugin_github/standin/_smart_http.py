"""Git over HTTP: GitHub's access rules in front of `git http-backend`."""

import base64
import re

from ._state import RepoRecord, User, World
from ._wire import Reply, Request

_PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")


def is_git(path: str) -> bool:
    return _PATH.fullmatch(path) is not None


def is_push(request: Request) -> bool:
    # A push without a token gets no further than asking for the refs.
    return _service(request) == "git-receive-pack"


def serve_git(world: World, request: Request, content: bytes) -> Reply:
    match = _PATH.fullmatch(request.path)
    assert match
    with world.lock:
        repo, user = world.repos.get(match[1].lower()), _user(world, request)
    is_open = repo is not None and not repo.private and not is_push(request)
    if user is None and ("authorization" in request.headers or not is_open):
        reply = _plain(401, "Invalid username or token.")
        reply.headers["www-authenticate"] = 'Basic realm="GitHub"'
        return reply
    if repo is None:
        return _plain(404, "Repository not found.")
    if _service(request) not in ("git-upload-pack", "git-receive-pack"):
        return _plain(403, "Only the smart protocol is served.")
    reply = _backend(repo, user, match[2], request, content)
    if match[2] == "git-receive-pack":
        with world.lock:
            repo.follow_branches()
    return reply


def _service(request: Request) -> str | None:
    last = request.path.rpartition("/")[2]
    return request.query.get("service") if last == "refs" else last


def _user(world: World, request: Request) -> User | None:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    try:
        password = base64.b64decode(encoded).decode().partition(":")[2]
    except ValueError:
        return None
    return world.holder(password) if scheme.lower() == "basic" else None


def _backend(
    repo: RepoRecord, user: User | None, endpoint: str, request: Request, content: bytes
) -> Reply:
    env = {
        "GIT_PROJECT_ROOT": str(repo.git.path.parent),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
        "PATH_INFO": f"/{repo.git.path.name}/{endpoint}",
        "QUERY_STRING": f"service={_service(request)}",
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "CONTENT_LENGTH": str(len(content)),
        "REMOTE_USER": user.login if user else "",
    }
    # The backend exits with an error when it turns a fetch down, and its answer says why.
    output = repo.git.run("http-backend", stdin=content, env=env, check=False)
    head, _, body = output.partition(b"\r\n\r\n")
    lines = (line.partition(": ") for line in head.decode().splitlines())
    headers = {name.lower(): value for name, _, value in lines}
    headers.pop("content-length", None)
    return Reply(int(headers.pop("status", "200").split()[0]), body, headers)


def _plain(status: int, text: str) -> Reply:
    return Reply(status, text.encode(), {"content-type": "text/plain; charset=utf-8"})
