import numpy as np
import torch

from plsbench.models.runtime import OnnxModel
from plsbench.training.export import export_onnx


def test_an_exported_network_is_one_file_for_any_batch_with_its_recipe_and_no_local_path(tmp_path, rng):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Dropout(), torch.nn.Tanh())
    export_onnx(network, {"rows": torch.zeros(2, 3)}, ["features"], tmp_path / "network.onnx", {"seed": 7})
    (path,) = tmp_path.iterdir()
    model, rows = OnnxModel(path, {"rows": (3,)}, {"features": (4,)}), rng.normal(size=(50, 3)).astype("f4")
    np.testing.assert_allclose(model(rows)[0], network.eval()(torch.from_numpy(rows)).detach(), atol=1e-6)
    assert model.about == {"format": 1, "seed": 7}
    assert b".py" not in path.read_bytes()
