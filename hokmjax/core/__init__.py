"""What every trick-taking game needs: cards, tricks, dealing and world sampling."""
