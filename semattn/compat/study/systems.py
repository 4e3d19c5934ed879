from semattn.study.entrants import GLOVE, TF_IDF, Entrant, intent_clusters, pair_scores

__all__ = ["GLOVE", "TF_IDF", "Entrant", "intent_clusters", "pair_scores"]
