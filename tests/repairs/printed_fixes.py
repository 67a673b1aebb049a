#!/usr/bin/env python3
"""printed_fixes.py GPUVET [NAME...]: checks the fixes printed for the saved facts of real installs.

On each host of the corpus, no fix may break a pin of a package that it leaves in place, remove a
package that one of those asks for, or take a CUDA away from binaries that stay. The broken
environments of installs/, which real_environments.py saved, must also get the fixes listed here.
"""

import json
import operator
import re
import shlex
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
CORPUS = FOLDER.parent / "corpus"
# The facts, the host, and patterns that the script must and must not meet.
EXPECTED = [
    ("vllm-too-new", "H100@570", [r"vllm==0\.19\.1", r"torch==2\.10\.0", "driver 580"], [r"\+cu12"]),
    ("cudf-too-new", "A100@550", [r"install .*cudf-cu12==26\.10", r"uninstall .*libcudf-cu13"], []),
    ("torch-upgraded", "H100@580", [r"torchvision==0\.29", r"torchaudio==2\.11"], [r"install .*torch==2\.8"]),
    ("torch-upgraded", "A100@550", [r"torch==2\.\d+\.\d+(\+cu12| |$)"], ["--no-binary"]),
    ("torch-upgraded-under-xformers", "H100@580", [r"xformers==0\.0\.34"], ["--no-binary"]),
    ("jaxlib-upgraded", "H100@580", [r"jax\[cuda12\]==0\.8\.3"], ["cuda13"]),
    ("jax13-beside-torch12", "H100@580", [r"jax\[cuda12\]|torch==2\.\d+\.\d+"], []),
    ("bitsandbytes-stale", "H100@580", [r"bitsandbytes==0\.5"], ["uninstall"]),
    ("gpt4all", "A100@580", ["nvidia-cublas-cu11", r"LD_LIBRARY_PATH=.*nvidia/cublas/lib"], []),
    ("logicqubit", "A100@550", ["nvidia-cuda-nvrtc-cu12"], ["cupy-cuda12x"]),
    ("torchcodec", "A100@580", ["apt-get install ffmpeg"], ["pip "]),
    ("bitsandbytes", "A100@550", [r"torch==2\.14\.1\+cu126"], ["bitsandbytes=="]),
    ("sglang", "V100@535", ["No change of packages|sglang=="], [r"\+cu12"]),
    ("warp", "A100@550", ["driver 580"], ["pip "]),
]
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
               ">": operator.gt, ">=": operator.ge}  # fmt: skip


def numbers(version):
    return [int(part) for part in re.match(r"\d+(\.\d+)*", version)[0].split(".")]


def admits(specifiers, version):
    has = numbers(version) + [0] * 4
    for sign, bound in re.findall(r"([<>=!~]=?)\s*([\d.*]+)", specifiers):
        wanted = numbers(bound)
        length = len(wanted) if bound.endswith("*") else 4
        padded = (wanted + [0] * 4)[:length]
        if sign == "~=":
            if has[:4] < padded or has[: len(wanted) - 1] != wanted[:-1]:
                return False
        elif not COMPARISONS[sign](has[:length], padded):
            return False
    return True


def is_for_other_pythons(marker, environment):
    python = environment.get("python", {}).get("value")
    if not python or " or " in marker:
        return False
    series = ".".join(python.split(".")[:2])
    clauses = re.findall(r"python_(full_)?version *([<>=!]=?) *.([\d.*]+)", marker)
    return any(not admits(sign + bound, python if full else series) for full, sign, bound in clauses)


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def change_of(commands):
    """The names that it removes, and the release, if it is exact, of each that it installs."""
    removed, installed = set(), {}
    for words in map(shlex.split, commands):
        if "pip" not in words or "--no-binary" in words:
            continue
        verb, *rest = words[words.index("pip") + 1 :]
        for word in (word for word in rest if re.match(r"[a-z][\w.-]*($|[\[<>=~])", word)):
            if verb == "uninstall":
                removed.add(word)
            else:
                pin = re.search(r"==([^*,]+)$", word)
                installed[name_of(word)] = pin and pin[1]
    return removed - installed.keys(), installed


def harms(environment, commands):
    removed, installed = change_of(commands)
    packages = environment.get("packages", []) + environment.get("dependents", [])
    versions = {package["name"]: package["version"] for package in packages}
    staying = [
        each
        for each in packages
        if each["name"] not in removed
        and installed.get(each["name"], each["version"]) == each["version"]
    ]
    for package in staying:
        for line in package.get("requirements", []):
            requirement, _, marker = line.partition(";")
            name = name_of(requirement)
            if "extra" in marker or re.search("(?<!!)= *.(win32|Windows|darwin|Darwin)", marker):
                continue
            if is_for_other_pythons(marker, environment):
                continue
            if name in removed:
                yield f"removes {name}, which {package['name']} asks for"
            elif installed.get(name) and not admits(requirement[len(name) :], installed[name]):
                yield f"breaks {package['name']}'s {requirement}"
    extensions = [b for each in environment.get("frameworks", []) for b in each.get("extensions", [])]
    runtimes = {"nvidia-cuda-runtime": "13", "nvidia-cuda-runtime-cu12": "12"}
    lost = {runtimes[name] for name in removed & runtimes.keys() & versions.keys()}
    for package in staying:
        majors = {
            binary["cuda"]["value"][:2]
            for binary in environment.get("binaries", []) + extensions
            if binary["package"] == package["name"] and "value" in binary.get("cuda", {})
        }
        if majors and majors <= lost:
            yield f"removes the CUDA that {package['name']} is built for"


def gpuvet(command, facts, host, *words):
    gpu, driver = host.split("@")
    words = [sys.argv[1], command, "--from", facts, "--gpu", gpu, "--driver", driver, *words]
    run = subprocess.run(words, capture_output=True, text=True, check=False)
    assert not run.stderr, run.stderr
    return run.stdout


def main():
    hosts = json.loads((CORPUS / "corpus.json").read_text())["hosts"]
    saved = {path.stem: path for folder in (CORPUS, FOLDER) for path in folder.glob("installs/*.json")}
    problems, fixes = [], 0
    # The checker must know a harmful fix when it sees one.
    vllm = json.loads(saved["vllm"].read_text())["software"]["environments"][0]
    for command in ("install torch==2.10.0", "uninstall triton", "uninstall nvidia-cuda-runtime"):
        assert list(harms(vllm, [f"pip {command}"])), command
    fastembed = json.loads(saved["fastembed"].read_text())["software"]["environments"][0]
    fastembed["python"]["value"] = "3.10.12"
    assert list(harms(fastembed, ["pip install onnxruntime-gpu==1.26.0"]))
    for name, facts in sorted(saved.items()):
        if name not in (sys.argv[2:] or saved):
            continue
        environment = json.loads(facts.read_text())["software"]["environments"][0]
        for host in hosts:
            findings = json.loads(gpuvet("doctor", facts, host, "--format", "json"))["findings"]
            for commands in {tuple((each.get("fix") or {}).get("commands", [])) for each in findings}:
                fixes += any(change_of(commands))
                problems += [f"{name} on {host}: {harm}" for harm in harms(environment, commands)]
    print(f"{fixes} fixes change packages, and do {len(problems)} harms")
    for name, host, wanted, unwanted in EXPECTED:
        script = gpuvet("fix", saved[name], host, "--ignore", "driver-end-of-life")
        wrong = [each for each in wanted if not re.search(each, script, re.MULTILINE)]
        wrong += [each for each in unwanted if re.search(each, script)]
        problems += [f"{name} on {host}: wrong about {wrong}:\n{script}"] if wrong else []
    sys.exit("\n".join(problems) or (0 if fixes else "no fix was printed"))


if __name__ == "__main__":
    main()
