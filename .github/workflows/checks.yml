name: Checks
on: [push, pull_request]

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      # The reference data is not in the repository, so the parity tests that need it skip here.
      - run: tests/run

  installs:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "${{ matrix.python }}" }
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y xvfb xdotool openbox libgl1 libegl1 libgl1-mesa-dri
      - run: python -m pip install uv
      # GitHub's macOS and Windows machines promise no OpenGL 3.3.
      - run: python tests/check_install.py --uv-python ${{ matrix.python }} ${{ runner.os != 'Linux' && '--no-gl' || '' }}
