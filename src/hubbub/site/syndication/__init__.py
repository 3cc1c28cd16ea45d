"""What programs read: RSS, the sitemap and robots.txt."""
