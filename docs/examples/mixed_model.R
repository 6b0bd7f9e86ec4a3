# A mixed model of hits, from the table that `rsvp report` writes: Rscript mixed_model.R report_files/trials.csv
library(lme4)

trials <- read.csv(commandArgs(trailingOnly = TRUE)[1], colClasses = c(subject = "character"), encoding = "UTF-8")
targets <- subset(trials, as.logical(analysed) & as.logical(target_present))
targets$hit <- as.logical(targets$response)

# People and targets are both samples. Add your design's own terms, such as log2(picture_ms) or condition.
# For a table of responses, masking and target are there only if the report was given the set.
model <- glmer(
  hit ~ scale(masking) + (1 | subject) + (1 | target),
  data = targets, family = binomial, control = glmerControl(optimizer = "bobyqa")
)
print(summary(model))
