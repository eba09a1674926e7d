#!/usr/bin/env bash
# Installs a build under an awkward prefix, moves it, and uses it from there: install_test.sh CMAKE BUILD
set -euo pipefail
cmake=$1
build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Naming the component leaves the manifest of a real installation alone.
"$cmake" --install "$build" --component Unspecified --prefix "$scratch/first place" >/dev/null
if [[ -x $build/bin/credence ]]; then
  grep -qxF "Exec=\"$scratch/first place/bin/credence\" %F" "$scratch/first place/share/applications/credence.desktop"
fi
prefix="$scratch/où ça"
mv "$scratch/first place" "$prefix"
grep -qF 'target\-accept' "$prefix/share/man/man1/credence-cli.1"

schools=$prefix/share/credence/examples/eight_schools/eight_schools
"$prefix/bin/credence-cli" sample "$schools.stan" --data "$schools.json" --seed 1 --output "$scratch/by command"
"$cmake" -S "$prefix/share/credence/library_example" -B "$scratch/example" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
"$cmake" --build "$scratch/example"
"$scratch/example/fit" "$schools.stan" "$schools.json" "$scratch/by library" | grep '^mu: mean'

# One seed gives the same draws by either road.
for road in command library; do
  "$prefix/bin/credence-cli" convert "$scratch/by $road" "$scratch/$road.csv" --to csv
done
cmp "$scratch/command.csv" "$scratch/library.csv"
