"""FuxiCTR's package has the layers but not its model zoo, so the models are assembled here."""

import itertools
import json

import numpy as np
import pytest

import edgefm
from support import ROW_COUNT, assert_converts, generate_padded_lists, randomize

torch = pytest.importorskip("torch")
from fuxictr.features import FeatureMap  # noqa: E402
from fuxictr.pytorch import layers  # noqa: E402
from fuxictr.pytorch.models import BaseModel  # noqa: E402

K = 3
FIELD_COUNT = 4


class ZooModel(BaseModel):
    def __init__(self, features, kind, task="binary_classification", **mlp):
        super().__init__(features, task=task, verbose=0, metrics=[], model_root=features.data_dir)
        self.kind = kind
        if kind == "FFM":
            parts = (layers.FeatureEmbedding(features, K) for _ in range(FIELD_COUNT - 1))
            self.embedding_layers = torch.nn.ModuleList(parts)
        else:
            width = K * (FIELD_COUNT - 1) if kind == "FFMv2" else K
            self.embedding_layer = layers.FeatureEmbedding(features, width)
        if kind.startswith("FFM"):
            self.lr_layer = layers.LogisticRegression(features)
        else:
            self.fm = layers.FactorizationMachine(features)
        if kind == "DeepFM":
            self.mlp = layers.MLP_Block(K * FIELD_COUNT, [9, 6], output_dim=1, **mlp)

    def forward(self, inputs):
        x = self.get_inputs(inputs)
        if self.kind == "FFM":
            vectors = torch.cat([part(x) for part in self.embedding_layers], dim=2)
        else:
            vectors = self.embedding_layer(x)
        if self.kind.startswith("FFM"):
            slots = vectors.view(-1, FIELD_COUNT, FIELD_COUNT - 1, K)
            pairs = itertools.combinations(range(FIELD_COUNT), 2)
            products = sum(slots[:, f, g - 1] * slots[:, g, f] for f, g in pairs)
            score = self.lr_layer(x) + products.sum(dim=1, keepdim=True)
        else:
            score = self.fm(x, vectors)
        if self.kind == "DeepFM":
            score = score + self.mlp(vectors.flatten(1))
        return {"y_pred": self.output_activation(score)}


class LoweredZooModel(BaseModel):
    """`kind` is LR, DNN, WideDeep, FwFM or FmFM. `variant` is a linear or pair type."""

    def __init__(self, features, kind, variant=None):
        super().__init__(features, verbose=0, metrics=[], model_root=features.data_dir)
        self.kind, pair_count = kind, FIELD_COUNT * (FIELD_COUNT - 1) // 2
        if kind != "LR":
            self.embedding_layer = layers.FeatureEmbedding(features, K)
        if kind not in ("DNN", "FwFM"):
            self.lr_layer = layers.LogisticRegression(features, use_bias=kind != "WideDeep")
        if kind == "DNN":
            output = {"output_dim": 1, "output_activation": self.output_activation}
            self.mlp = layers.MLP_Block(K * FIELD_COUNT, [19], **output)
        elif kind == "WideDeep":
            self.dnn = layers.MLP_Block(K * FIELD_COUNT, [9, 6], output_dim=1)
        elif kind == "FmFM":
            shape = (pair_count, K, K) if variant == "matrixed" else (pair_count, K)
            self.interaction_weight = torch.nn.Parameter(torch.empty(shape))
        elif kind == "FwFM":
            self._linear_type = variant
            self.interaction_weight = torch.nn.Linear(pair_count, 1)
            self.inner_product_layer = layers.InnerProductInteraction(FIELD_COUNT, "inner_product")
            self.linear_weight_layer = {
                "LW": layers.FeatureEmbedding(features, 1, use_pretrain=False),
                "FeLV": layers.FeatureEmbedding(features, K),
                "FiLV": torch.nn.Linear(K * FIELD_COUNT, 1, bias=False),
            }[variant]

    def forward(self, inputs):
        x = self.get_inputs(inputs)
        if self.kind == "LR":
            return {"y_pred": self.output_activation(self.lr_layer(x))}
        vectors = self.embedding_layer(x)
        if self.kind == "DNN":
            return {"y_pred": self.mlp(vectors.flatten(1))}
        if self.kind == "WideDeep":
            score = self.lr_layer(x) + self.dnn(vectors.flatten(1))
        elif self.kind == "FmFM":
            left, right = (vectors[:, i] for i in torch.triu_indices(FIELD_COUNT, FIELD_COUNT, 1))
            weight = self.interaction_weight
            left = torch.einsum("bpi,pij->bpj", left, weight) if weight.ndim == 3 else left * weight
            score = self.lr_layer(x) + (left * right).sum((1, 2))[:, None]
        else:
            score = self.interaction_weight(self.inner_product_layer(vectors))
            score = score + self.compute_fwfm_linear_term(x, vectors)
        return {"y_pred": self.output_activation(score)}

    def compute_fwfm_linear_term(self, x, vectors):
        if self._linear_type == "FiLV":
            return self.linear_weight_layer(vectors.flatten(1))
        weights = self.linear_weight_layer(x)
        return (weights * vectors if self._linear_type == "FeLV" else weights).sum((1, 2))[:, None]


def make_model(
    directory, kind, encoder="MaskedAveragePooling()", zero_rows=(0,), item=(), **options
):
    features = FeatureMap("test", str(directory))
    ids = {"vocab_size": 30, "padding_idx": 0, "oov_idx": 29}
    history = {"max_len": 4, "share_embedding": "item", "feature_encoder": f"layers.{encoder}"}
    features.features.update(
        user={"type": "categorical", **ids},
        price={"type": "numeric"},
        request={"type": "meta"},
        item={"type": "categorical", **ids, **dict(item)},
        history={"type": "sequence", **ids, **history},
    )
    features.num_fields = FIELD_COUNT
    if options.pop("is_categorical", False):
        features.features.update(price=features.features["user"], history=features.features["user"])
    model_class = ZooModel if kind in ("FM", "FFM", "FFMv2", "DeepFM") else LoweredZooModel
    model = randomize(model_class(features, kind, **options)).eval()
    for module in model.modules():
        if isinstance(module, torch.nn.Embedding):
            module.weight.data[list(zero_rows)] = 0
    return model


def predict(model, rows):
    return model({name: torch.tensor(c) for name, c in rows.items()})["y_pred"].detach().numpy()


@pytest.fixture
def rows(random):
    return {
        "user": random.integers(0, 30, ROW_COUNT),
        "price": random.normal(size=ROW_COUNT),
        "item": random.integers(0, 30, ROW_COUNT),
        "history": generate_padded_lists(random, 30, 4)[0],
    }


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("FM", {"task": "regression"}),
        ("FM", {"zero_rows": (0, 3, 29)}),
        ("FM", {"zero_rows": (), "encoder": "MaskedSumPooling()"}),
        ("FFM", {}),
        ("FFMv2", {}),
        ("DeepFM", {"hidden_activations": ["prelu", "dice"], "batch_norm": True}),
        ("DeepFM", {"hidden_activations": "tanh", "batch_norm": True, "bn_only_once": True}),
        ("LR", {}),
        ("DNN", {}),
        ("WideDeep", {}),
        ("FwFM", {"variant": "LW"}),
        ("FwFM", {"variant": "FiLV"}),
        ("FmFM", {"variant": "matrixed"}),
        ("FmFM", {"variant": "vectorized"}),
    ],
)
def test_predictions_match_framework(kind, options, rows, output_path, tmp_path):
    model = make_model(tmp_path, kind, **options)
    assert_converts(model, output_path, rows, predict(model, rows))


def test_a_feature_wise_linear_term_needs_categories(rows, output_path, tmp_path):
    with pytest.raises(edgefm.Error, match="quadratic in 'price'"):
        edgefm.convert(make_model(tmp_path, "FwFM", variant="FeLV"), output_path)
    model = make_model(tmp_path, "FwFM", variant="FeLV", is_categorical=True)
    rows |= {"price": rows["item"][::-1].copy(), "history": rows["history"][:, 0]}
    assert_converts(model, output_path, rows, predict(model, rows))


def test_pretrained_tables_and_the_saved_vocabulary(rows, output_path, tmp_path):
    vocabulary = {"__PAD__": 0, **{str(100 + i): i for i in range(1, 29)}, "__OOV__": 29}
    saved = dict.fromkeys(("user", "item", "history"), vocabulary)
    (tmp_path / "feature_vocab.json").write_text(json.dumps(saved))
    np.savez(tmp_path / "items.npz", key=np.array(["101"]), value=np.ones((1, 7)))
    item = {"pretrained_emb": "items.npz", "pretrain_dim": 7, "pretrain_usage": "concat"}
    model = make_model(tmp_path, "FM", item={**item, "freeze_emb": False})

    edgefm.convert(model, output_path, "f32", encoders={**saved, "price": None})
    rows |= {"user": np.maximum(rows["user"], 1), "item": np.maximum(rows["item"], 1)}
    raw = {**rows, "user": rows["user"] + 100, "item": rows["item"] + 100}
    raw["history"] = [np.trim_zeros(ids) + 100 for ids in rows["history"]]
    with pytest.warns(edgefm.UnknownValueWarning, match="129"):
        scores = edgefm.Model(output_path).predict(raw)
    np.testing.assert_allclose(scores, predict(model, rows)[:, 0], atol=1e-5)


def test_invalid_input_raises_error(output_path, tmp_path):
    with pytest.raises(edgefm.Error, match="KMaxPooling of 'history'"):
        edgefm.convert(make_model(tmp_path, "FM", encoder="KMaxPooling(1, 1)"), output_path)
    model = make_model(tmp_path, "DeepFM")
    model.crossnet = layers.CrossNet(K * FIELD_COUNT, 1)
    with pytest.raises(edgefm.Error, match="crossnet"):
        edgefm.convert(model, output_path)
