"""Write a diffusers folder as the single file that model sites offer, with its older names."""

import re

from safetensors.torch import load_file, save_file

_RESNET = {
    "norm1": "in_layers.0",
    "conv1": "in_layers.2",
    "norm2": "out_layers.0",
    "conv2": "out_layers.3",
    "time_emb_proj": "emb_layers.1",
    "conv_shortcut": "skip_connection",
}
_UNET = {
    r"(resnets\.\d)\.(\w+)": lambda m: f"{m[1]}.{_RESNET[m[2]]}",
    r"^down_blocks\.(\d)\.(resnets|attentions)\.(\d)": lambda m: (
        f"input_blocks.{3 * int(m[1]) + int(m[3]) + 1}.{int(m[2] == 'attentions')}"
    ),
    r"^down_blocks\.(\d)\.downsamplers\.0\.conv": lambda m: (
        f"input_blocks.{3 * int(m[1]) + 3}.0.op"
    ),
    r"^up_blocks\.(\d)\.(resnets|attentions)\.(\d)": lambda m: (
        f"output_blocks.{3 * int(m[1]) + int(m[3])}.{int(m[2] == 'attentions')}"
    ),
    r"^up_blocks\.(\d)\.upsamplers\.0": lambda m: (
        f"output_blocks.{3 * int(m[1]) + 2}.{1 if m[1] == '0' else 2}"
    ),
    r"^mid_block\.resnets\.(\d)": lambda m: f"middle_block.{2 * int(m[1])}",
    r"^mid_block\.attentions\.0": "middle_block.1",
    r"^time_embedding\.linear_(\d)": lambda m: f"time_embed.{2 * int(m[1]) - 2}",
    r"^conv_in": "input_blocks.0.0",
    r"^conv_norm_out": "out.0",
    r"^conv_out": "out.2",
}
_VAE = {
    r"down_blocks\.(\d)\.resnets": r"down.\1.block",
    r"down_blocks\.(\d)\.downsamplers\.0": r"down.\1.downsample",
    r"up_blocks\.(\d)\.resnets": lambda m: f"up.{3 - int(m[1])}.block",
    r"up_blocks\.(\d)\.upsamplers\.0": lambda m: f"up.{3 - int(m[1])}.upsample",
    r"mid_block\.resnets\.(\d)": lambda m: f"mid.block_{int(m[1]) + 1}",
    r"mid_block\.attentions\.0": "mid.attn_1",
    r"group_norm": "norm",
    r"to_out\.0": "proj_out",
    r"to_([qkv])": r"\1",
    r"conv_shortcut": "nin_shortcut",
    r"conv_norm_out": "norm_out",
}
_PARTS = {
    "unet": ("model.diffusion_model.", _UNET),
    "vae": ("first_stage_model.", _VAE),
    "text_encoder": ("cond_stage_model.transformer.text_model.", {r"^text_model\.": ""}),
}


def write_single_file(folder, file):
    tensors = {}
    for part, (prefix, renames) in _PARTS.items():
        for name, tensor in load_file(next((folder / part).glob("*.safetensors"))).items():
            for pattern, replacement in renames.items():
                name = re.sub(pattern, replacement, name)
            is_pointwise = ".attn_1." in name and tensor.ndim == 2
            tensors[prefix + name] = tensor[..., None, None] if is_pointwise else tensor
    save_file(tensors, file)
    return file
