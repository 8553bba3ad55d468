"""The usual row of each export, and what tests ask of an extract."""

LUNG, BREAST = "Cancer, lung, non-small cell", "Cancer, breast"
TRIAL = {
    "Trial ID": "1",
    "Trial Phase": "II",
    "Trial Status": "Completed",
    "Disease": "Oncology: Lung, Non-Small Cell",
    "Sponsor/Collaborator": "Acme, Inc.; Uni",
    "Primary Tested Drug": "alfamab",
    "Primary Completion Date": "2012-06-20",
    "Primary Completion Date Type": "Actual",
    "Last Modified Date": "2019-06-15",
}
DRUG = {
    "Citeline Drug ID": "5",
    "Generic Drug Name": "alfamab",
    "Drug Names": "AB-123; Alfa",
    "Global Status": "Launched",
    "Drug Disease": f"{LUNG}; {BREAST}",
    "Event Date": "2016/05/20\n2014/02/15",
    "Event Type": "Additional Launches\nFirst Approval",
    "Event Details": f"Japan; {LUNG}\nThe US; for non-small cell lung cancer",
}
PROGRAMME = {"drugId": "5", "drugPrimaryName": "alfamab", "diseaseName": LUNG, "currentStatus": "Launched"}
FEED = [{}, {"diseaseName": BREAST, "currentStatus": "Discontinued"}]


def outcomes(extract):
    days = extract.pairs.outcome_date.dt.strftime(" %Y-%m-%d").fillna("")
    return dict(zip(extract.pairs.indication_id, extract.pairs.status + days, strict=True))


def links(extract):
    return [tuple(row) for row in extract.trial_pairs[["trial_id", "drug_id", "indication_id"]].to_numpy()]
