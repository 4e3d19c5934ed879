"""`python -m semattn.text.resources` fetches all of NLTK's data that the study uses."""

from semattn.text.resources import RESOURCES, nltk_folder

for each in RESOURCES:
    nltk_folder(each)
