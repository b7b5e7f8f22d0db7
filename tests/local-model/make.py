"""Downloads SmolLM2-135M-Instruct (Apache-2.0) and writes it as FOLDER/smol.gguf, since conda-forge's
llama.cpp has no converter. The model proves the wiring, and says nothing about quality.

usage: make.py FOLDER
"""

import json
import struct
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

folder = Path(sys.argv[1])
source = folder / "source"
snapshot_download(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    local_dir=source,
    allow_patterns=["config.json", "token*.json", "model.safetensors", "merges.txt"],
)

config = json.loads((source / "config.json").read_text())
heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
out = gguf.GGUFWriter(folder / "smol.gguf", "llama")
out.add_name("smol")
out.add_block_count(config["num_hidden_layers"])
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(config["hidden_size"])
out.add_feed_forward_length(config["intermediate_size"])
out.add_head_count(heads)
out.add_head_count_kv(shared_heads)
out.add_rope_freq_base(config["rope_theta"])
out.add_rope_dimension_count(config["hidden_size"] // heads)
out.add_layer_norm_rms_eps(config["rms_norm_eps"])
out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)

tokenizer = json.loads((source / "tokenizer.json").read_text())
tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {added["content"] for added in tokenizer["added_tokens"] if added["special"]}
out.add_tokenizer_model("gpt2")
out.add_tokenizer_pre("smollm")
out.add_token_list(tokens)
out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
gguf.SpecialVocab(source, load_merges=True).add_to_gguf(out)
out.add_add_bos_token(False)

raw = (source / "model.safetensors").read_bytes()
start = 8 + struct.unpack("<Q", raw[:8])[0]
tensors = json.loads(raw[8:start])
tensors.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, tensor in tensors.items():
    assert tensor["dtype"] == "BF16", tensor
    begin, end = (start + offset for offset in tensor["data_offsets"])
    values = (np.frombuffer(raw[begin:end], "<u2").astype("<u4") << 16).view("<f4").reshape(tensor["shape"])
    if name.endswith(("q_proj.weight", "k_proj.weight")):
        # llama.cpp wants the two rotary halves of each head interleaved.
        count = heads if "q_proj" in name else shared_heads
        values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    kind = gguf.GGMLQuantizationType.F32 if values.ndim == 1 else gguf.GGMLQuantizationType.Q8_0
    out.add_tensor(names.get_name(name, try_suffixes=(".weight",)), gguf.quantize(values, kind), raw_dtype=kind)
out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
