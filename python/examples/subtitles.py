"""From a sound file and its text to subtitles: python subtitles.py talk.wav talk.txt > talk.srt"""

import sys
from pathlib import Path

import librosa
import pygridpath as gp
import torch
from transformers import AutoModelForCTC, AutoProcessor

processor = AutoProcessor.from_pretrained("facebook/wav2vec2-base-960h")
model = AutoModelForCTC.from_pretrained("facebook/wav2vec2-base-960h").requires_grad_(False)
sound, _ = librosa.load(sys.argv[1], sr=16_000)
samples = processor(sound, sampling_rate=16_000, return_tensors="pt").input_values[0]
# Pieces of 20 s bound the model's memory. A frame reads 400 samples, and they come every 320.
pieces = (samples[at : at + 320_080] for at in range(0, len(samples) - 400, 320_000))
logits = torch.cat([model(piece[None]).logits[0] for piece in pieces])
text = Path(sys.argv[2]).read_text(encoding="utf-8")
print(gp.align(logits, text, processor.tokenizer.get_vocab(), frame_seconds=0.02).srt(), end="")
