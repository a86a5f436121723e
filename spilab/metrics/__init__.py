"""Scores for images and saliency maps: pure functions for each image, and Metrics that average them."""

from .images import ImageMeans, image_scores, lpips, psnr, reprojection_residual
from .saliency import SaliencyScores, saliency_scores

__all__ = ["ImageMeans", "SaliencyScores", "image_scores", "lpips", "psnr", "reprojection_residual", "saliency_scores"]
