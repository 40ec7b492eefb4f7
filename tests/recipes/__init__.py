"""Runs the commands of the Buildroot and Yocto recipes, with neither build system at hand."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.harness import ROOT
from tests.harness.files import TRIPLETS, scratch

RECIPES = ROOT / "board/yocto/recipes-devtools/tapline"
AGENT_PACKAGES = ["libc6-dev", "libbpf-dev", "libdeflate-dev", "libmbedtls-dev", "libprotobuf-c-dev"]
HOST_PACKAGES = ["libdw-dev", "libiberty-dev", "libinih-dev", "libtraceevent-dev", "libxxhash-dev"]
HARDENED = "-O2 -fPIE -fstack-protector-strong -D_FORTIFY_SOURCE=2 -Werror=format-security"
BUILD_ID = "7a911e" * 4
"""Only the caller's LDFLAGS give a program this one."""


class Build:
    """One run of a recipe, with a compiler and shared libraries that are not Tapline's own."""

    def __init__(self, arch: str, cflags: str = HARDENED) -> None:
        triplet = TRIPLETS[arch]
        packages = AGENT_PACKAGES + (HOST_PACKAGES if arch == "x86_64" else [])
        found = subprocess.check_output([ROOT / "tests/recipes/sysroot.sh", arch, *packages])
        self.sysroot = Path(found.decode().strip())
        self.libraries = self.sysroot / "usr/lib" / triplet
        self.folder = scratch()
        self.source = self.folder / "source"
        self.installed = self.folder / "installed"
        headers = f"-nostdinc -isystem =/usr/include/{triplet} -isystem =/usr/include"
        self.env = {
            "PATH": os.environ["PATH"],
            # A build that wants Tapline's own toolchain cannot make this folder, and fails.
            "TAPLINE_BUILD_CACHE": "/dev/null/cache",
            # Debian's compilers look in their own C library before a sysroot's.
            "CC": f"{triplet}-gcc --sysroot={self.sysroot} -B{self.libraries} "
            f"-iwithprefixbefore include {headers}",
            "CFLAGS": cflags,
            "LDFLAGS": f"-Wl,-z,now,--build-id=0x{BUILD_ID},-rpath-link,{self.libraries}",
            "PKG_CONFIG_LIBDIR": f"{self.libraries}/pkgconfig",
            "PKG_CONFIG_SYSROOT_DIR": str(self.sysroot),
        }

    def copy_sources(self, names: list[str]) -> None:
        self.source.mkdir()
        subprocess.check_call(["cp", "-r", "--parents", *names, self.source], cwd=ROOT)

    def run(self, *argv: str | Path, **variables: str) -> None:
        done = subprocess.run(
            argv, cwd=self.source, env=self.env | variables, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{done.stdout[-1000:]}{done.stderr[-4000:]}"

    def buildroot(self, **options: str) -> None:
        """`options` are the package's, as .config has them."""
        settings = [f"BR2_PACKAGE_TAPLINE_AGENT_{name}={it}" for name, it in options.items()]
        settings += [f"TARGET_DIR={self.installed}", "HOST_DIR=/usr"]
        makefile = ROOT / "tests/recipes/buildroot.mk"
        self.run("make", "-j2", "-f", makefile, *settings, f"{self.source}/installed")

    def yocto(self, recipe: str, **variables: str) -> None:
        """With the recipe's PACKAGECONFIG empty, but for clang."""
        text = (RECIPES / "tapline.inc").read_text() + (RECIPES / f"{recipe}.bb").read_text()

        def value(name: str) -> str:
            parts = re.findall(rf'^{name} \+?= "(.*)"$', text, re.MULTILINE)
            return re.sub(r"\$\{@.*\}", "", " ".join(parts))

        self.copy_sources(value("TAPLINE_FILES").split())
        script = [f'oe_runmake() {{ make -j2 {value("EXTRA_OEMAKE")} "$@"; }}']
        script += re.findall(r"^do_\w+\(\) \{$.*?^\}$", text, re.MULTILINE | re.DOTALL)
        switched_off = re.findall(r'^PACKAGECONFIG\[\w+\] = "[^,]*,([^,]*),', text, re.MULTILINE)
        variables |= {
            "S": str(self.source),
            "D": str(self.installed),
            "bindir": "/usr/bin",
            "sbindir": "/usr/sbin",
            "sysconfdir": "/etc",
            "systemd_system_unitdir": "/usr/lib/systemd/system",
            "PACKAGECONFIG_CONFARGS": " ".join(switched_off),
        }
        self.run("sh", "-euc", "\n".join([*script, "do_compile", "do_install"]), **variables)

    def loader(self, program: str) -> list[str]:
        """What runs an installed program on this machine, with the sysroot's libraries."""
        loader = next(self.libraries.glob("ld-linux*"))
        return [str(loader), "--library-path", str(self.libraries), f"{self.installed}{program}"]

    def add_libraries(self, program: Path) -> None:
        """Installs what a program needs, as an image would."""
        text = subprocess.check_output(["readelf", "-dlW", program], text=True)
        for name in re.findall(r"(?:Shared library: \[|interpreter: )(.*)\]", text):
            copy = self.installed / (name[1:] if name.startswith("/") else f"usr/lib/{name}")
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.libraries / copy.name, copy)
                self.add_libraries(copy)
