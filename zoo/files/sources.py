"""The places that files come from: Hugging Face, Google Drive, the web, or a person with a browser."""

import urllib.request
from pathlib import Path

from zoo.errors import ZooError
from zoo.files.console import progress, say
from zoo.files.remote import Remote

_KILOBYTE = 1000
_TIMEOUT_SECONDS = 30


def address(source: str) -> str:
    """Where a person with a browser finds the file."""
    if source.startswith("hf://"):
        repository, revision, path = _hub_parts(source)
        return f"https://huggingface.co/{repository}/resolve/{revision}/{path}"
    if source.startswith("gdrive://"):
        return f"https://drive.google.com/file/d/{source.removeprefix('gdrive://')}"
    return source.removeprefix("manual:")


def transfer(remote: Remote, folder: Path) -> Path:
    """Download into an empty folder, showing progress, and return the file."""
    if remote.source.startswith("manual:"):
        raise ZooError("its authors offer no direct link")
    say(f"Downloading {remote.filename} from {address(remote.source)}")
    if remote.source.startswith("hf://"):
        return _from_hub(remote.source, folder)
    path = folder / "download"
    if remote.source.startswith("gdrive://"):
        _from_drive(remote.source.removeprefix("gdrive://"), path)
    else:
        _from_web(remote.source, path)
    return path


def explain(source: str, error: BaseException) -> str:
    """Why a download failed, in one line. Hugging Face's client wraps most causes in one vague error."""
    while source.startswith("hf://"):
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403):
            return (
                f"Hugging Face refused access ({status}). Accept any terms at "
                f"https://huggingface.co/{_hub_parts(source)[0]}, log in with `hf auth login` "
                "or set HF_TOKEN, and run again"
            )
        if status is not None or error.__cause__ is None:
            break
        error = error.__cause__
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


def _hub_parts(source: str) -> tuple[str, str, str]:
    """The repository (with `datasets/` if it is one), the revision and the file's path."""
    repository, _, rest = source.removeprefix("hf://").partition("@")
    revision, _, path = rest.partition("/")
    return repository, revision, path


def _from_hub(source: str, folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    repository, revision, path = _hub_parts(source)
    kind = "dataset" if repository.startswith("datasets/") else "model"
    name = repository.removeprefix("datasets/")
    return Path(hf_hub_download(name, path, repo_type=kind, revision=revision, local_dir=folder))


def _from_drive(file_id: str, path: Path) -> None:
    import gdown

    gdown.download(id=file_id, output=str(path), use_cookies=False, timeout=_TIMEOUT_SECONDS)


def _from_web(url: str, path: Path) -> None:
    with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response, path.open("wb") as file:
        size = int(response.headers.get("Content-Length", 0))
        with progress("kB", total=size // _KILOBYTE) as advance:
            while chunk := response.read(64 * _KILOBYTE):
                advance(file.write(chunk) // _KILOBYTE)
        if file.tell() < size:
            raise ZooError(f"the connection closed after {file.tell():,} of {size:,} bytes")
