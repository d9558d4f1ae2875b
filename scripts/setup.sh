# shellcheck shell=bash
# `source scripts/setup.sh EXTRA...` makes .venv if need be, installs the checkout there with the
# ROS wheels and those extras, and activates it. It sets $root to the checkout.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

if [[ $(uname -sm) != "Linux x86_64" ]]; then
    echo "The ROS wheels exist only for Linux on x86-64. Use colcon: see docs/install.md." >&2
    exit 1
fi
# A sourced ROS would mix its libraries with the wheels'.
if [[ -n ${ROS_DISTRO:-} ]]; then
    unset AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH PYTHONPATH RMW_IMPLEMENTATION ROS_DISTRO
fi
unset _ROS_WHEELS_BOOTSTRAP_COMPLETE

[[ -x $root/.venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$root/.venv"
export VIRTUAL_ENV=$root/.venv PATH=$root/.venv/bin:$PATH

missing=()
for extra in standalone "$@"; do
    cmp -s "$root/setup.py" "$VIRTUAL_ENV/installed-$extra" || missing+=("$extra")
done
if ((${#missing[@]})); then
    echo "Installing into .venv: ${missing[*]}" >&2
    pins=()
    if [[ " ${missing[*]} " == *" train "* ]]; then
        # PyPI's torch brings gigabytes of CUDA that we never use, so look for the CPU build first.
        pins=("torch==2.13.0")
        cpu=(pip install --quiet --no-deps "${pins[0]}+cpu")
        "${cpu[@]}" 2>/dev/null ||
            "${cpu[@]}" --index-url https://download.pytorch.org/whl/cpu ||
            echo "No CPU build of torch was found; taking PyPI's, which is large." >&2
    fi
    pip install --quiet "${pins[@]}" --editable "${root}[$(IFS=,; echo "${missing[*]}")]"
    for extra in "${missing[@]}"; do cp "$root/setup.py" "$VIRTUAL_ENV/installed-$extra"; done
fi
