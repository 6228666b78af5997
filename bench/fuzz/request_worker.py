"""The fuzzer on the readers of requests. It ends at the first input that raises or hangs, and saves that."""

import sys

import atheris

with atheris.instrument_imports(include=["awmd_client"]):
    from bench.fuzz.requests import check

_HANG_SECONDS = 5

if __name__ == "__main__":
    folder, seconds = sys.argv[1:]
    flags = [f"-max_total_time={seconds}", "-max_len=512", "-len_control=0", "-seed=1"]
    atheris.Setup([sys.argv[0], *flags, f"-timeout={_HANG_SECONDS}", f"-artifact_prefix={folder}/"], check)
    atheris.Fuzz()
