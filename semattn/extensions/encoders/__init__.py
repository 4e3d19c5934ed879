"""Pretrained sentence encoders: the model hub, subword tokens, LoRA and fine-tuning."""
