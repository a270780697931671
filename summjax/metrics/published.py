"""ROUGE-1, 2 and L as published for each protocol's whole test set. These are quoted, not measured."""

PUBLISHED: dict[str, dict[str, tuple[float, float, float]]] = {
    "gigaword": {
        "ABS (Rush et al. 2015)": (29.55, 11.32, 26.42),
        "ABS+ (Rush et al. 2015)": (29.76, 11.88, 26.96),
        "RAS-Elman (Chopra et al. 2016)": (33.78, 15.97, 31.15),
        "SEASS (Zhou et al. 2017)": (36.15, 17.54, 33.63),
        "BiSET (Wang et al. 2019)": (39.11, 19.78, 36.87),
        "BART-RXF (Aghajanyan et al. 2021)": (40.45, 20.69, 36.56),
    },
    "duc2004": {
        "ABS (Rush et al. 2015)": (26.55, 7.06, 22.05),
        "ABS+ (Rush et al. 2015)": (28.18, 8.49, 23.81),
        "RAS-Elman (Chopra et al. 2016)": (28.97, 8.26, 24.06),
        "SEASS (Zhou et al. 2017)": (29.21, 9.56, 25.51),
        "DRGD (Li et al. 2017)": (31.79, 10.75, 27.48),
        "Takase and Kobayashi 2020": (32.57, 11.63, 28.24),
    },
    "cnndm": {
        "Attention (See et al. 2017)": (31.33, 11.81, 28.83),
        "Pointer-generator (See et al. 2017)": (36.44, 15.66, 33.42),
        "Pointer, coverage (See et al. 2017)": (39.53, 17.28, 36.38),
        "Lead-3 (See et al. 2017)": (40.34, 17.70, 36.57),
        "Bottom-Up (Gehrmann et al. 2018)": (41.22, 18.68, 38.34),
        "NeuSum (Zhou et al. 2018)": (41.59, 19.01, 37.98),
        "BART (Lewis et al. 2020)": (44.16, 21.28, 40.90),
        "BRIO (Liu et al. 2022)": (47.78, 23.55, 44.57),
    },
    "xsum": {
        "Lead-1 (Narayan et al. 2018)": (16.30, 1.60, 11.95),
        "Attention (Narayan et al. 2018)": (28.42, 8.77, 22.48),
        "Pointer-generator (Narayan et al. 2018)": (29.70, 9.21, 23.24),
        "T-ConvS2S (Narayan et al. 2018)": (31.89, 11.54, 25.75),
        "BART (Lewis et al. 2020)": (45.14, 22.27, 37.25),
        "BRIO (Liu et al. 2022)": (49.07, 25.59, 40.40),
    },
    "lcsts": {
        "CopyNet, characters (Gu et al. 2016)": (34.4, 21.6, 31.3),
        "Global encoding (Lin et al. 2018)": (39.4, 26.9, 36.5),
    },
}
PUBLISHED_METRICS = ("rouge1", "rouge2", "rougeL")
