import pytest

WORDS = "where to the airport bus leaves at ten sorry ? . ,"


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of an untrained BERT of two small layers."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split()]
    BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "vocab_size": len(vocabulary)}
    torch.manual_seed(0)
    config = BertConfig(num_hidden_layers=2, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def _few_steps(monkeypatch):
    monkeypatch.setattr("scoring.estimators.neural.descent.MIN_STEPS", 30)
    monkeypatch.setattr("scoring.estimators.neural.encoder.N_READERS", 2)
