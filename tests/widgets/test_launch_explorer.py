import pytest
from playwright.sync_api import expect

import rocwidgets as rw
from tests.support import compiler, needs
from tests.support.forms import type_into, upload

FILL = needs.DATA / "fill.hsaco"


@pytest.fixture
def explorer():
    return rw.LaunchExplorer(
        elements="2**32", block=1024, api="hipModuleLaunchKernel", rocm="6.2", device="MI250X"
    )


def test_the_grid_follows_the_elements_until_it_is_set(explorer):
    assert (explorer.grid, explorer.result.error) == ((4_194_304, 1, 1), "hipErrorInvalidConfiguration")
    explorer.block = 256
    assert explorer.grid == (2**24, 1, 1)
    explorer.api = "hipExtModuleLaunchKernel"
    assert explorer.grid == (2**32, 1, 1)
    explorer.grid = "512 x 2"
    explorer.block = 64
    assert (explorer.elements, explorer.grid, explorer.result.is_sound) == (None, (512, 2, 1), True)
    explorer.update(elements=100, grid=None)
    assert (explorer.grid, explorer.plan.elements) == ((128, 1, 1), 100)


def test_the_largest_numbers_stay_exact_and_travel_as_text(explorer):
    explorer.block = 1
    texts = type_into(explorer, "elements", "2**64 - 1")["texts"]
    assert (texts["elements"], texts["grid"]) == ("2**64 - 1", "18,446,744,073,709,551,615")
    assert (explorer.elements, explorer.plan) == (2**64 - 1, None)


def test_settings_are_checked(explorer):
    with pytest.raises(rw.InputError, match="either"):
        rw.LaunchExplorer(elements=1, grid=1)
    with pytest.raises(TypeError, match="no setting 'registers'"):
        rw.LaunchExplorer(registers=4)
    with pytest.raises(TypeError, match="no setting 'blocks'"):
        explorer.update(blocks=4)


@pytest.mark.parametrize(
    ("field", "text"),
    [("elements", "2**"), ("grid", "256,256"), ("vgprs", "300"), ("wavefront", "32"), ("launch_bounds", "0"), ("code_object", "missing.co"), ("code_object", "."), ("code_object", "a\0b"), ("code_object", "~nobody-here/x")],
)  # fmt: skip
def test_bad_input_is_marked_at_its_field_and_the_last_result_stays(explorer, field, text):
    before = explorer.result
    assert list(type_into(explorer, field, text)["errors"]) == [field]
    assert explorer.result is before


def test_typed_resources_reach_the_occupancy_the_rules_and_the_plan(explorer):
    for field, text in [("elements", "4096"), ("vgprs", "129")]:
        screen = type_into(explorer, field, text)
    assert "Cannot launch" in screen["panels"]["verdict"]
    explorer.update(launch_bounds=256, block=512, lds_bytes=1000, shared_bytes=24)
    assert (explorer.result.error, explorer.plan.block) == ("hipErrorLaunchFailure", 256)
    assert explorer.occupancy.lds_bytes == 1024


def test_an_illegal_block_has_no_occupancy_and_no_plots(explorer):
    explorer.block = 2048
    assert "No estimate" in explorer._repr_mimebundle_()["text/plain"]
    assert explorer._plots["pictures"] == []


def test_a_kernel_is_picked_from_a_code_object(explorer):
    explorer.update(code_object=FILL, kernel="transpose_tiles", elements=4096)
    assert (explorer.kernel, explorer.lds_bytes, explorer.launch_bounds) == ("transpose_tiles", 16_640, 256)
    assert (explorer.device, explorer.result.error) == ("Instinct MI250X", "hipErrorLaunchFailure")
    explorer.update(block=256, device="7900 xtx")
    assert "Wrong GPU" in str(explorer)
    explorer.kernel = None
    assert explorer.occupancy.wavefront == 32


def test_a_bundle_gives_each_card_its_own_build(explorer):
    upload(explorer, "fill.bundle", compiler.bundle("gfx906", "gfx1100"))
    assert explorer.device in ("gfx906", "gfx1100")
    for card, wavefront in [("7900 xtx", 32), ("MI50", 64)]:
        explorer.device = card
        assert explorer.occupancy.wavefront == wavefront
    type_into(explorer, "kernel", "fill (gfx1100)")
    assert (explorer.device, explorer.occupancy.wavefront) == ("gfx1100", 32)


@pytest.mark.parametrize(
    ("content", "size", "words"),
    [
        (b"", 0, "holds no kernel"),
        (compiler.FILL_OBJECT[:200], 0, "holds no kernel"),
        (b"", 2**30, "too large"),
    ],
    ids=["empty", "truncated", "large"],
)
def test_a_bad_upload_is_reported_and_blocks_nothing(explorer, content, size, words):
    assert words in upload(explorer, "k.co", content, size)["errors"]["upload"]
    assert type_into(explorer, "block", "64")["errors"] == {}


@pytest.mark.browser
def test_crossing_2_to_the_32_and_loading_a_code_object(lab):
    page = lab.run("import rocwidgets as rw\nrw.LaunchExplorer(block=1024, rocm=6.2)", dark=True)
    verdict, elements = page.locator(".rw-panel-verdict"), page.get_by_label("Elements")
    elements.fill("2**32 - 1024")
    expect(verdict).to_contain_text("The whole grid runs: 4,294,966,272")
    elements.fill("4*1024^3 + 1")
    expect(verdict).to_contain_text("hipErrorInvalidConfiguration")
    page.get_by_label("ROCm release").select_option("7.1")
    expect(verdict).to_contain_text("only 1,024 of 4,294,968,320 work-items run")

    page.get_by_label("Block", exact=True).fill("1")
    elements.fill("18,446,744,073,709,551,615")
    expect(page.get_by_label("Grid", exact=True)).to_have_value("18,446,744,073,709,551,615")
    elements.fill("4,194,304")
    page.get_by_label("Block", exact=True).fill("512")

    page.get_by_label("Or upload one").set_input_files(FILL)
    page.get_by_label("Kernel", exact=True).select_option("transpose_tiles (gfx90a)")
    expect(page.get_by_label("Launch bounds")).to_have_value("256")
    expect(verdict).to_contain_text("hipErrorLaunchFailure")
    expect(page.get_by_alt_text("against LDS bytes: 6 at 16,640")).to_be_visible()
