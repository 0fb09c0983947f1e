from tests.processes import python

KERNEL = """
from helper import answer
from keenmeans.simd.compiler import kernel, on_first_compile

@kernel
def ask():
    return answer()

with on_first_compile(lambda: print("compiling")):
    print(ask())
"""
HELPER = "from keenmeans.simd.compiler import inline\n@inline\ndef answer(): return {}"


def test_code_is_kept_until_a_helper_changes_or_its_file_is_damaged(tmp_path):
    def run():
        return python("-B", tmp_path / "ask.py", NUMBA_CACHE_DIR=tmp_path / "cache").split()

    (tmp_path / "ask.py").write_text(KERNEL)
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    assert [run(), run()] == [["compiling", "1"], ["1"]]
    (tmp_path / "helper.py").write_text(HELPER.format(2))
    assert run() == ["compiling", "2"]
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert [run(), run()] == [["compiling", "2"], ["2"]]
