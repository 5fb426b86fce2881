"""Labels, distillation, self-play, checkpoints and export."""
