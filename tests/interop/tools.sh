# shellcheck shell=bash
# Sourced. Installs the pinned tools once, puts them on PATH, and exports GRIDPATH_BIN.

debian=('haproxy=2.6.*' 'nginx=1.22.*' 'prometheus=2.42.*')
conda_forge=(buf=1.66.0 grpcurl=1.9.3 jq=1.8.2 shellcheck=0.11.0)
go_programs=(github.com/bojand/ghz/cmd/ghz@v0.121.0)
pypi=(grpcio==1.86.1 protobuf==6.33.6 mypy==2.5.0 pytest==9.2.0 ruff==0.17.8)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gridpath-interop

for toolchain in apt-get cargo git go java micromamba mvn node npm openssl python3; do
    if ! command -v "$toolchain" >/dev/null; then
        echo "$toolchain is needed, and is not on PATH" >&2
        exit 1
    fi
done

# `provide INSTALLER PIN...` runs `INSTALLER FOLDER PIN...`, unless these pins are there already.
provide() {
    local folder=$cache/${1#install_} pins=${*:2}
    if [[ ! -f $folder/pins || $(<"$folder/pins") != "$pins" ]]; then
        echo "installing $pins" >&2
        rm -rf "$folder"
        "$1" "$folder" "${@:2}" >&2
        echo "$pins" >"$folder/pins"
    fi
    PATH=$folder/bin:$PATH
}
install_conda() { micromamba create -qy -p "$1" -c conda-forge "${@:2}"; }
install_go() { GOBIN=$1/bin go install "${@:2}"; }
install_python() { python3 -m venv "$1" && "$1/bin/pip" -q --disable-pip-version-check install "${@:2}"; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

for pin in "${debian[@]}"; do
    installed=$(dpkg-query -Wf '${db:Status-Status} ${Version}' "${pin%=*}" 2>/dev/null || true)
    # Debian replaces a revision with each security fix, so only the upstream series is pinned.
    if [[ $installed != "installed "${pin#*=} ]]; then
        as_root apt-get -qq update >&2
        as_root env DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install "$pin" >&2
    fi
done
PATH=$PATH:/usr/sbin

mkdir -p "$cache"
provide install_conda "${conda_forge[@]}"
provide install_go "${go_programs[@]}"
provide install_python "${pypi[@]}"

if [[ -z ${GRIDPATH_BIN:-} ]]; then
    (cd "$root" && cargo build --release --locked)
    GRIDPATH_BIN=$(cd "$root" && cargo metadata --format-version 1 --no-deps | jq -r .target_directory)/release/gridpath
fi
GRIDPATH_BIN=$(realpath -e "$GRIDPATH_BIN")
export GRIDPATH_BIN PATH PYTHONDONTWRITEBYTECODE=1
