"""What pages say of the statistics, apart from their code so that a page need not load NumPy."""

TITLES = {
    "alpha": "Krippendorff's alpha",
    "raw_agreement": "Raw agreement",
    "fleiss_kappa": "Fleiss' kappa",
    "cohen_kappa": "Cohen's kappa",
    "cohen_kappa_linear": "Cohen's kappa, linear weights",
    "cohen_kappa_quadratic": "Cohen's kappa, quadratic weights",
    "gwet_ac1": "Gwet's AC1",
    "gwet_ac2": "Gwet's AC2, quadratic weights",
    "icc": "ICC(1,1), one answer",
    "icc_k": "ICC(1,k), an item's mean",
    "icc_2": "ICC(2,1), one answer",
    "icc_2k": "ICC(2,k), an item's mean",
    "icc_3": "ICC(3,1), one answer",
    "icc_3k": "ICC(3,k), an item's mean",
}
MAX_STEPS = 12  # `auto` treats a longer ordinal scale as numbers.
